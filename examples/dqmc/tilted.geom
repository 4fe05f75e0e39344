# The supercell (3, 1), (-1, 3) keeps the quarter turn of the square lattice, but no mirror.
#NDIM
2
#PRIM
1  0
0  1
#SUPER
 3  1
-1  3
#ORB
A  0  0  0
#HAMILT  dx dy dz  t_up t_dn  U
0  0     1  0  0   1    1     0
0  0     0  1  0   1    1     0
0  0     0  0  0   0    0     4
#SYMM  point     axis
c4     0  0  0   0  0  1
#PHASE
1  1
1 -1
A  0  0  0   1
A  1  0  0  -1
#END
