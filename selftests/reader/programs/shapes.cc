// SPDX-License-Identifier: GPL-2.0
namespace shapes
{
int area(int width, int height)
{
	return width * height;
}
} // namespace shapes

int main()
{
	return shapes::area(1, 2) + shapes::area(3, 4) - shapes::area(2, 7);
}
