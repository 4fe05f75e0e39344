! Physics: light in a cloud of cold atoms, from the coupled-dipole equations at three detunings.
program scattering
    implicit none
    integer, parameter :: dp = kind(1d0), long = selected_int_kind(18)
    complex(dp), parameter :: i_unit = (0, 1)
    real(dp), allocatable :: positions(:, :)
    complex(dp), allocatable :: coupling(:, :), drive(:), dipoles(:)
    integer, allocatable :: pivots(:)
    real(dp) :: scale, distance
    character(32) :: argument
    integer :: n, i, j, detuning, info
    integer(long) :: state = 19

    scale = 1
    if (command_argument_count() > 0) then
        call get_command_argument(1, argument)
        read (argument, *) scale
    end if
    n = int(4200*scale)
    allocate (positions(3, n), coupling(n, n), drive(n), dipoles(n), pivots(n))

    ! Lengths are in units of 1/k, and frequencies in line widths.
    ! Park and Miller's generator gives every compiler the same cloud.
    do j = 1, n
        do i = 1, 3
            state = mod(16807*state, 2147483647_long)
            positions(i, j) = state/2147483647.0_dp
        end do
    end do
    positions = positions*(n/0.02_dp)**(1/3.0_dp)
    drive = exp(i_unit*positions(3, :))

    do detuning = -1, 1
        do j = 1, n
            do i = 1, n
                if (i == j) then
                    coupling(i, j) = 2*detuning + i_unit
                else
                    distance = norm2(positions(:, i) - positions(:, j))
                    coupling(i, j) = exp(i_unit*distance)/distance
                end if
            end do
        end do
        dipoles = drive
        call zgesv(n, 1, coupling, n, pivots, dipoles, n, info)
        if (info /= 0) error stop 'the equations are singular'
        print '(a, i0, a, es23.15)', 'extinction at detuning ', detuning, ':', &
            -aimag(dot_product(drive, dipoles))/n
    end do
end program
