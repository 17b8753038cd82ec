// SPDX-License-Identifier: GPL-2.0
namespace shapes
{
int area(int width, int height)
{
	return width * height;
}

template <class T> T twice(T value)
{
	return value + value;
}

__attribute__((abi_tag("v2"))) void tagged()
{
}
} // namespace shapes

int main()
{
	shapes::twice(shapes::twice(1) * 0.5);
	shapes::tagged();
	return shapes::area(1, 2) + shapes::area(3, 4) - shapes::area(2, 7);
}
