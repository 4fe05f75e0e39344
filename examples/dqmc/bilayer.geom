# Two square layers of 4 x 4 sites. The direction z is open. On a site's own row, the columns
# t_up and t_dn hold its energy: the upper layer lies 0.5 higher, and has no U.
#NDIM
2
#PRIM
1  0
0  1
#SUPER
4  0
0  4
#ORB
lower  0  0  0
upper  0  0  1
#HAMILT  dx dy dz  t_up t_dn  U
0  0     1  0  0   1    1     0
0  0     0  1  0   1    1     0
1  1     1  0  0   1    1     0
1  1     0  1  0   1    1     0
0  1     0  0  1   0.6  0.6   0
0  0     0  0  0   0    0     4
1  1     0  0  0   0.5  0.5   0
#SYMM  point     axis
c4     0  0  0   0  0  1
d      0  0  0   1  0  0
#PHASE
1  1
1 -1
lower  0  0  0   1
lower  1  0  0  -1
upper  0  0  1  -1
upper  1  0  1   1
#END
