% An ordinary Octave script. It prints a number that depends on all of each result.
n = 150;
a = reshape(sin((1:n * n) .^ 2), n, n);
b = reshape(cos((1:n * n) .^ 2), n, n);
s = a * a' + n * eye(n);
[l, u, p] = lu(a);
[q, r] = qr(a);
for result = {a * b, s, a \ b, s \ b, inv(a), l, u, chol(s), q, r, eig(s), svd(a), complex(a, b) * complex(b, a)}
  printf("%.17g\n", sum(abs(result{1}(:))));
end
svd_driver("gesdd");
printf("%.17g\n", sum(svd(b)));
