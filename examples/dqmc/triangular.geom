# 6 x 6 sites, with six neighbours each.
#NDIM
2
#PRIM
 1    0
-0.5  0.8660254038
#SUPER
6  0
0  6
#ORB
A  0  0  0
#HAMILT  dx    dy           dz  t_up t_dn  U
0  0     1     0            0   1    1     0
0  0    -0.5   0.8660254038 0   1    1     0
0  0    -0.5  -0.8660254038 0   1    1     0
0  0     0     0            0   0    0     3
#SYMM  point     axis
c6     0  0  0   0  0  1
d      0  0  0   1  0  0
#END
