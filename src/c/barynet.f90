! barynet for Fortran 2018, over the C header. See docs/c-and-fortran.md.
!
! An array's last axis counts its rows: points(inputs, samples), and values(targets, samples) or
! values(samples). Each subroutine sets `error` to one of the codes below.
module barynet
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: barynet_error_message, barynet_set_threads

  integer, parameter, public :: barynet_ok = 0, barynet_failure = 1, barynet_bad_input = 2, &
                                barynet_not_converged = 3, barynet_local_failure = 4

  type, public :: barynet_model
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => model_create, load => model_load, save => model_save
    procedure :: predict => model_predict, set_values => model_set_values
    procedure :: inputs => model_inputs, targets => model_targets, destroy => model_destroy
  end type

  type, public :: barynet_operator
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => operator_create, destroy => operator_destroy
    procedure :: apply => operator_apply, apply_transpose => operator_apply_transpose
  end type

  type, bind(c) :: c_ranks
    integer(c_int) :: has_communicator = 0, communicator = 0
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: rows = 0, columns = 0
  end type

  type, bind(c) :: c_extras
    type(c_array) :: bound, gradients, interval
    type(c_ptr) :: status = c_null_ptr
    integer(c_int64_t) :: status_rows = 0
  end type

  abstract interface
    integer(c_int) function creation(ranks, points, rows, options, handle) bind(c)
      import
      type(c_ranks), value :: ranks
      type(c_array), value :: points, rows
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: handle
    end function
    integer(c_int) function application(handle, given, results) bind(c)
      import
      type(c_ptr), value :: handle
      type(c_array), value :: given, results
    end function
    integer(c_int64_t) function counting(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    subroutine destruction(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface

  procedure(creation), bind(c, name="barynet_model_create") :: c_model_create
  procedure(creation), bind(c, name="barynet_operator_create") :: c_operator_create
  procedure(application), bind(c, name="barynet_operator_apply") :: c_apply
  procedure(application), bind(c, name="barynet_operator_apply_transpose") :: c_apply_transpose
  procedure(counting), bind(c, name="barynet_model_inputs") :: c_inputs
  procedure(counting), bind(c, name="barynet_model_targets") :: c_targets
  procedure(destruction), bind(c, name="barynet_model_destroy") :: c_model_destroy
  procedure(destruction), bind(c, name="barynet_operator_destroy") :: c_operator_destroy

  interface
    type(c_ptr) function c_error_message() bind(c, name="barynet_error_message")
      import
    end function
    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_set_threads(threads) bind(c, name="barynet_set_threads")
      import
      integer(c_int), value :: threads
    end function
    integer(c_int) function c_load(ranks, path, handle) bind(c, name="barynet_model_load")
      import
      type(c_ranks), value :: ranks
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: handle
    end function
    integer(c_int) function c_save(handle, path, overwrite) bind(c, name="barynet_model_save")
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: overwrite
    end function
    integer(c_int) function c_predict(handle, queries, values, extras) &
      bind(c, name="barynet_model_predict")
      import
      type(c_ptr), value :: handle
      type(c_array), value :: queries, values
      type(c_extras), intent(in) :: extras
    end function
    integer(c_int) function c_set_values(handle, values) bind(c, name="barynet_model_set_values")
      import
      type(c_ptr), value :: handle
      type(c_array), value :: values
    end function
  end interface

contains

  function barynet_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_error_message(), letters, [c_length(c_error_message())])
    message = transfer(letters, repeat(" ", size(letters)))
  end function

  subroutine barynet_set_threads(threads, error)
    integer, intent(in) :: threads
    integer, intent(out) :: error
    error = c_set_threads(int(threads, c_int))
  end subroutine

  subroutine model_create(self, points, values, error, options, comm)
    class(barynet_model), intent(inout) :: self
    real(c_double), intent(in), contiguous, target :: points(..), values(..)
    integer, intent(out) :: error
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    call self%destroy()
    error = c_model_create(ranks_of(comm), array_of(points), array_of(values), text_of(options), &
                           self%handle)
  end subroutine

  subroutine model_load(self, path, error, comm)
    class(barynet_model), intent(inout) :: self
    character(*), intent(in) :: path
    integer, intent(out) :: error
    integer, intent(in), optional :: comm
    call self%destroy()
    error = c_load(ranks_of(comm), text_of(path), self%handle)
  end subroutine

  subroutine model_save(self, path, error, overwrite)
    class(barynet_model), intent(in) :: self
    character(*), intent(in) :: path
    integer, intent(out) :: error
    logical, intent(in), optional :: overwrite
    integer(c_int) :: flag
    flag = 0
    if (present(overwrite)) flag = merge(1_c_int, 0_c_int, overwrite)
    error = c_save(self%handle, text_of(path), flag)
  end subroutine

  subroutine model_predict(self, queries, values, error, status, bound, gradients, interval)
    class(barynet_model), intent(in) :: self
    real(c_double), intent(in), contiguous, target :: queries(..)
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer, intent(out) :: error
    integer(c_int), intent(inout), contiguous, target, optional :: status(:)
    real(c_double), intent(inout), contiguous, target, optional :: &
      bound(..), gradients(..), interval(..)
    type(c_extras) :: extras
    if (present(bound)) extras%bound = array_of(bound)
    if (present(gradients)) extras%gradients = array_of(gradients)
    if (present(interval)) extras%interval = array_of(interval)
    if (present(status)) then
      extras%status_rows = size(status, kind=c_int64_t)
      if (extras%status_rows > 0) extras%status = c_loc(status)
    end if
    error = c_predict(self%handle, array_of(queries), array_of(values), extras)
  end subroutine

  subroutine model_set_values(self, values, error)
    class(barynet_model), intent(inout) :: self
    real(c_double), intent(in), contiguous, target :: values(..)
    integer, intent(out) :: error
    error = c_set_values(self%handle, array_of(values))
  end subroutine

  integer function model_inputs(self)
    class(barynet_model), intent(in) :: self
    model_inputs = int(c_inputs(self%handle))
  end function

  integer function model_targets(self)
    class(barynet_model), intent(in) :: self
    model_targets = int(c_targets(self%handle))
  end function

  subroutine model_destroy(self)
    class(barynet_model), intent(inout) :: self
    call c_model_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine operator_create(self, points, queries, error, options, comm)
    class(barynet_operator), intent(inout) :: self
    real(c_double), intent(in), contiguous, target :: points(..), queries(..)
    integer, intent(out) :: error
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    call self%destroy()
    error = c_operator_create(ranks_of(comm), array_of(points), array_of(queries), &
                              text_of(options), self%handle)
  end subroutine

  subroutine operator_apply(self, values, results, error)
    class(barynet_operator), intent(in) :: self
    real(c_double), intent(in), contiguous, target :: values(..)
    real(c_double), intent(inout), contiguous, target :: results(..)
    integer, intent(out) :: error
    error = c_apply(self%handle, array_of(values), array_of(results))
  end subroutine

  subroutine operator_apply_transpose(self, loads, results, error)
    class(barynet_operator), intent(in) :: self
    real(c_double), intent(in), contiguous, target :: loads(..)
    real(c_double), intent(inout), contiguous, target :: results(..)
    integer, intent(out) :: error
    error = c_apply_transpose(self%handle, array_of(loads), array_of(results))
  end subroutine

  subroutine operator_destroy(self)
    class(barynet_operator), intent(inout) :: self
    call c_operator_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! `numbers` is contiguous. Saying so here would let a compiler pass a copy that dies on return.
  type(c_array) function array_of(numbers)
    real(c_double), target :: numbers(..)
    integer(c_int64_t) :: extents(rank(numbers) + 1)
    extents = [1_c_int64_t, shape(numbers, c_int64_t)]  ! The 1 makes a scalar one row.
    array_of = c_array(c_null_ptr, extents(size(extents)), product(extents(:size(extents) - 1)))
    if (all(extents > 0)) array_of%data = c_loc(numbers)
  end function

  type(c_ranks) function ranks_of(comm)
    integer, intent(in), optional :: comm
    ranks_of = c_ranks()
    if (present(comm)) ranks_of = c_ranks(1, int(comm, c_int))
  end function

  function text_of(text)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: text_of
    text_of = c_null_char
    if (present(text)) text_of = trim(text)//c_null_char
  end function
end module
