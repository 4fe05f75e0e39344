# An ordinary R script. It prints a number that depends on all of each result.
n <- 150
a <- matrix(sin((1:(n * n))^2), n)
b <- matrix(cos((1:(n * n))^2), n)
s <- crossprod(a) + n * diag(n)
results <- list(a %*% b, s, solve(a, b), solve(a), determinant(a)$modulus, chol(s),
                backsolve(chol(s), b), eigen(s)$values, svd(a)$d)
for (result in results) cat(sprintf("%.17g\n", sum(abs(result))))
