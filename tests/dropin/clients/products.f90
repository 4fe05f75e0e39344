! Calls each GEMM as Fortran programs do, with whole words for the options and sections of larger
! arrays, and compares with the language's own matmul. Whole numbers keep every product exact.
program products
    implicit none
    integer, parameter :: dp = kind(1d0), room = 150
    integer, parameter :: shapes(3, 3) = reshape([3, 4, 5, 17, 9, 31, 140, 101, 77], [3, 3])
    complex(dp) :: a(room, room), b(room, room), c(room, room), expected(room, room), z(room, room)
    complex :: single_complex(room, room)
    real(dp) :: d(room, room)
    real :: s(room, room)
    integer :: i, j, m, n, k

    do j = 1, room
        do i = 1, room
            a(i, j) = cmplx(mod(i * j, 7) - 3, mod(i + 2 * j, 5) - 2, dp)
            b(i, j) = cmplx(mod(3 * i + j, 11) - 5, mod(i * j, 3) - 1, dp)
            c(i, j) = cmplx(mod(i + j, 4), mod(i, 3), dp)
        end do
    end do

    do i = 1, size(shapes, 2)
        m = shapes(1, i)
        n = shapes(2, i)
        k = shapes(3, i)

        expected = real(c)
        expected(:m, :n) = 2 * matmul(real(a(:m, :k)), transpose(real(b(:n, :k)))) - expected(:m, :n)
        s = real(real(c))
        d = real(c)
        call sgemm('No transpose', 'Transpose', m, n, k, 2.0, real(real(a)), room, &
                   real(real(b)), room, -1.0, s, room)
        call dgemm('n', 't', m, n, k, 2d0, real(a), room, real(b), room, -1d0, d, room)
        if (any(s /= expected) .or. any(d /= expected)) error stop 'a real product is wrong'

        expected = c
        expected(:m, :n) = (0, 1) * matmul(conjg(transpose(a(:k, :m))), b(:k, :n)) + c(:m, :n)
        single_complex = cmplx(c)
        z = c
        call cgemm('Conjugate transpose', 'No transpose', m, n, k, (0.0, 1.0), cmplx(a), room, &
                   cmplx(b), room, (1.0, 0.0), single_complex, room)
        call zgemm('c', 'n', m, n, k, (0d0, 1d0), a, room, b, room, (1d0, 0d0), z, room)
        if (any(single_complex /= expected) .or. any(z /= expected)) &
            error stop 'a complex product is wrong'

        print *, sum(d), sum(z)
    end do
end program products
