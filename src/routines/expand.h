/* Macros for those who expand routines.def. */
#ifndef BE_ROUTINES_EXPAND_H
#define BE_ROUTINES_EXPAND_H

#define BE_UNWRAP(...) __VA_ARGS__

/* Drops the comma with which a list begins. */
#define BE_LIST(...) BE_AFTER_FIRST(__VA_ARGS__)
#define BE_AFTER_FIRST(first, ...) __VA_ARGS__

/* X(name, type, ...) for each of an entry's `names`. */
#define BE_EACH_NAME(X, names, ...) BE_SPREAD(BE_SPLIT_##names, X, __VA_ARGS__)
#define BE_SPREAD(...) BE_CALL_FIRST(__VA_ARGS__)
#define BE_CALL_FIRST(first, ...) first(__VA_ARGS__)
#define BE_SPLIT_REAL(...) BE_IN_REAL, __VA_ARGS__
#define BE_SPLIT_COMPLEX(...) BE_IN_COMPLEX, __VA_ARGS__
#define BE_SPLIT_ALL(...) BE_IN_ALL, __VA_ARGS__
#define BE_IN_REAL(s, d, X, ...) X(s, BE_FLOAT, __VA_ARGS__) X(d, BE_DOUBLE, __VA_ARGS__)
#define BE_IN_COMPLEX(c, z, X, ...)                                                                \
    X(c, BE_COMPLEX_FLOAT, __VA_ARGS__) X(z, BE_COMPLEX_DOUBLE, __VA_ARGS__)
#define BE_IN_ALL(s, d, c, z, ...) BE_IN_REAL(s, d, __VA_ARGS__) BE_IN_COMPLEX(c, z, __VA_ARGS__)

/* X(context, KIND, name) for each of an entry's arguments. */
#define BE_EACH_ARGUMENT(X, context, ...)                                                          \
    BE_PICK(__VA_ARGS__, BE_EACH_24, BE_EACH_23, BE_EACH_22, BE_EACH_21, BE_EACH_20, BE_EACH_19,   \
            BE_EACH_18, BE_EACH_17, BE_EACH_16, BE_EACH_15, BE_EACH_14, BE_EACH_13, BE_EACH_12,    \
            BE_EACH_11, BE_EACH_10, BE_EACH_9, BE_EACH_8, BE_EACH_7, BE_EACH_6, BE_EACH_5,         \
            BE_EACH_4, BE_EACH_3, BE_EACH_2, BE_EACH_1, )                                          \
    (X, context, __VA_ARGS__)
#define BE_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, each, ...) \
    each
#define BE_WITH(X, ...) X(__VA_ARGS__)
#define BE_EACH_1(X, context, first) BE_WITH(X, context, BE_UNWRAP first)
#define BE_EACH_2(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_1(X, c, __VA_ARGS__)
#define BE_EACH_3(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_2(X, c, __VA_ARGS__)
#define BE_EACH_4(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_3(X, c, __VA_ARGS__)
#define BE_EACH_5(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_4(X, c, __VA_ARGS__)
#define BE_EACH_6(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_5(X, c, __VA_ARGS__)
#define BE_EACH_7(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_6(X, c, __VA_ARGS__)
#define BE_EACH_8(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_7(X, c, __VA_ARGS__)
#define BE_EACH_9(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_8(X, c, __VA_ARGS__)
#define BE_EACH_10(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_9(X, c, __VA_ARGS__)
#define BE_EACH_11(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_10(X, c, __VA_ARGS__)
#define BE_EACH_12(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_11(X, c, __VA_ARGS__)
#define BE_EACH_13(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_12(X, c, __VA_ARGS__)
#define BE_EACH_14(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_13(X, c, __VA_ARGS__)
#define BE_EACH_15(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_14(X, c, __VA_ARGS__)
#define BE_EACH_16(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_15(X, c, __VA_ARGS__)
#define BE_EACH_17(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_16(X, c, __VA_ARGS__)
#define BE_EACH_18(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_17(X, c, __VA_ARGS__)
#define BE_EACH_19(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_18(X, c, __VA_ARGS__)
#define BE_EACH_20(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_19(X, c, __VA_ARGS__)
#define BE_EACH_21(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_20(X, c, __VA_ARGS__)
#define BE_EACH_22(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_21(X, c, __VA_ARGS__)
#define BE_EACH_23(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_22(X, c, __VA_ARGS__)
#define BE_EACH_24(X, c, first, ...) BE_EACH_1(X, c, first) BE_EACH_23(X, c, __VA_ARGS__)

#endif
