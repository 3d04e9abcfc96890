"""Building new glyphs from the parts of the drawn ones.

Points are complex numbers with y upwards. Lengths are in thousandths of the frame's side, which
is a little larger than the em.
"""
