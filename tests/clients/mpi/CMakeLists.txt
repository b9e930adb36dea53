# A rank of an Open MPI job.
add_executable(mpi_rank mpi_rank.c)
target_link_libraries(mpi_rank PRIVATE ${NVIDIA_LIBRARIES} ${CMAKE_DL_LIBS})
