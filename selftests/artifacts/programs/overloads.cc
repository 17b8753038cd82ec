// SPDX-License-Identifier: GPL-2.0
namespace shapes
{
template <typename T> struct box {
	T grow(T by)
	{
		return by + 1;
	}
};
} // namespace shapes

int main()
{
	return shapes::box<int>().grow(1) + shapes::box<char>().grow(2) != 5;
}
