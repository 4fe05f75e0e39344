# 4 x 4 x 4 sites. Two rotations and the inversion generate all 48 symmetries of the cube.
#NDIM
3
#PRIM
1  0  0
0  1  0
0  0  1
#SUPER
4  0  0
0  4  0
0  0  4
#ORB
A  0  0  0
#HAMILT  dx dy dz  t_up t_dn  U
0  0     1  0  0   1    1     0
0  0     0  1  0   1    1     0
0  0     0  0  1   1    1     0
0  0     0  0  0   0    0     6
#SYMM  point     axis
c4     0  0  0   0  0  1
c3     0  0  0   1  1  1
i      0  0  0
#PHASE
2  0  0
1  1  0
1  0  1
A  0  0  0   1
A  1  0  0  -1
#END
