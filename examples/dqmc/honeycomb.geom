# 3 x 3 cells of two sites, a distance 1 apart. The grid of k includes the Dirac points.
#NDIM
2
#PRIM
1.5   0.8660254038
1.5  -0.8660254038
#SUPER
3  0
0  3
#ORB
A  0  0  0
B  1  0  0
#HAMILT  dx    dy           dz  t_up t_dn  U
0  1     1     0            0   1    1     0
0  1    -0.5   0.8660254038 0   1    1     0
0  1    -0.5  -0.8660254038 0   1    1     0
0  0     0     0            0   0    0     4
1  1     0     0            0   0    0     4
#SYMM  point     axis
c6    -1  0  0   0  0  1
d      0  0  0   0  1  0
#PHASE
1  0
0  1
A  0  0  0   1
B  1  0  0  -1
#END
