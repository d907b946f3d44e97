! Couples two meshes that are spread over the ranks: a field goes one way, and loads come back.
program from_fortran
  use, intrinsic :: iso_fortran_env, only: real64
  use petscsys
  use barynet
  implicit none

  integer, parameter :: nodes = 2000, probes = 50
  real(real64) :: points(2, nodes), field(nodes), forces(nodes)
  real(real64) :: queries(2, probes), results(probes), slopes(2, probes), loads(probes), total
  integer :: status(probes), rank, ranks, error, i
  type(barynet_model) :: model
  type(barynet_operator) :: weights

  call PetscInitialize(error)  ! It starts MPI too.
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do i = 1, nodes
    points(:, i) = mod((rank*nodes + i)*[0.7548776662466927d0, 0.5698402909980532d0], 1d0)
  end do
  do i = 1, probes
    queries(:, i) = [0.1d0 + 0.8d0*i/probes, (rank + 0.5d0)/ranks]
  end do

  ! Degree 2 is exact for a quadratic, and for its gradient.
  field = points(1, :)**2 + 3*points(2, :)
  call model%create(points, field, error, "degree = 2", MPI_COMM_WORLD)
  call check(error)
  call model%predict(queries, results, error, status=status, gradients=slopes)
  call check(error)
  call expect("values", results, queries(1, :)**2 + 3*queries(2, :))
  call expect("slopes", slopes(1, :), 2*queries(1, :))
  if (any(status /= 0)) error stop "a probe is outside the nodes' hull"

  ! New values reuse the model's index of the points.
  call model%set_values(points(1, :) - points(2, :), error)
  call check(error)
  call model%predict(queries, results, error)
  call check(error)
  call expect("new values", results, queries(1, :) - queries(2, :))

  ! The program reads this file too: barynet predict --model field.h5 --grid 100
  call model%save("field.h5", error)
  call check(error)
  call model%load("field.h5", error, MPI_COMM_WORLD)
  call check(error)
  call model%predict(queries(:, ::2), results(::2), error)
  call check(error)
  call expect("saved values", results, queries(1, :) - queries(2, :))
  call model%destroy()

  ! An operator's transpose keeps the total of the loads.
  call weights%create(points, queries, error, comm=MPI_COMM_WORLD)
  call check(error)
  call weights%apply(points(2, :), results, error)
  call check(error)
  call expect("heights", results, queries(2, :))
  loads = 1
  call weights%apply_transpose(loads, forces, error)
  call check(error)
  call MPI_Allreduce(sum(forces), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call expect("total load", [total], [1d0*probes*ranks])
  call weights%destroy()
  call PetscFinalize(error)

contains

  subroutine check(code)
    integer, intent(in) :: code
    integer :: ignored
    if (code == barynet_ok) return
    print *, "barynet: ", barynet_error_message()
    call MPI_Abort(MPI_COMM_WORLD, code, ignored)
  end subroutine

  subroutine expect(name, found, truth)
    character(*), intent(in) :: name
    real(real64), intent(in) :: found(:), truth(:)
    if (rank == 0) print "(a, ': largest error ', es8.1)", name, maxval(abs(found - truth))
    if (.not. all(abs(found - truth) < 1d-7)) error stop name
  end subroutine
end program
