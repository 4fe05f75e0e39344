# Prints numbers that depend on each kind of linear algebra.
using LinearAlgebra

n = 150
a = [sin(i * j + i) for i in 1:n, j in 1:n]
b = [cos(i + 2j * i) for i in 1:n, j in 1:n]
positive = a' * a + n * I
z = complex.(a, b)
numbers = [
    norm(a * b),
    norm(z * z),
    norm(positive \ b),
    norm(inv(positive + triu(b))),
    logdet(cholesky(Symmetric(positive))),
    norm(UpperTriangular(positive) \ b),
    sum(svdvals(a)),
    maximum(eigvals(Symmetric(positive))),
]
foreach(println, numbers)
