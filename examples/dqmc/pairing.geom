# 6 x 6 sites with attraction, and the pair waves to measure.
#NDIM
2
#PRIM
1  0
0  1
#SUPER
6  0
0  6
#ORB
A  0  0  0
#HAMILT  dx dy dz  t_up t_dn  U
0  0     1  0  0   1    1     0
0  0     0  1  0   1    1     0
0  0     0  0  0   0    0    -4
#SYMM  point     axis
d      0  0  0   1  0  0
d      0  0  0   0  1  0
c4     0  0  0   0  0  1
#BONDS   dx dy dz
0  0     0  0  0   # bond 1
0  0     1  0  0   # bond 2; its reverse is -2
0  0     0  1  0   # bond 3; its reverse is -3
#PAIR
            1   2  -2   3  -3
on-site     1   0   0   0   0
extended-s  0   1   1   1   1
d           0   1   1  -1  -1
px          0   1  -1   0   0
#END
