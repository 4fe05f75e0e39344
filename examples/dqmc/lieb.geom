# 4 x 4 cells, each with a corner site and the two on its edges.
#NDIM
2
#PRIM
2  0
0  2
#SUPER
4  0
0  4
#ORB
d   0  0  0
px  1  0  0
py  0  1  0
#HAMILT  dx dy dz  t_up t_dn  U
0  1     1  0  0   1    1     0
1  0     1  0  0   1    1     0
0  2     0  1  0   1    1     0
2  0     0  1  0   1    1     0
0  0     0  0  0   0    0     3
1  1     0  0  0   0    0     3
2  2     0  0  0   0    0     3
#SYMM  point     axis
c4     0  0  0   0  0  1
d      0  0  0   1 -1  0
#PHASE
1  0
0  1
d   0  0  0   1
px  1  0  0  -1
py  0  1  0  -1
#END
