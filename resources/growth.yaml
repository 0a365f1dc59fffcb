# The curve of growth of Li 6708; see src/starclock/clocks/lithium/growth.py. Fitted by
# scripts/fit_growth.py to abundances of Gaia-ESO DR5, widths of Randich et al. (2018),
# Bouvier et al. (2016) and Sacco et al. (2017), and curves of Soderblom+1993.
weak: [-2.5721, 5.8291, 0.3847]
knee: [0.1692, 2.4631]
power: 0.1
sharpness: 0.7935
error: 11.3
