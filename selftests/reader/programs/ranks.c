// SPDX-License-Identifier: GPL-2.0
/* Rank 2 aborts once all the others wait for it, and the launcher kills them. */
#include <mpi.h>
#include <stdlib.h>

static void compute(void)
{
}

static void wait_for_all(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Barrier(MPI_COMM_WORLD);
}

static void give_up(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
	abort();
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 100 * (rank + 1); i++)
		compute();
	if (rank == 2)
		give_up();
	wait_for_all();
	return MPI_Finalize();
}
