# Draws lateness by percentile as SVG. Its arguments are files from `load --curve`, and each is labelled with its name.
set terminal svg size 820,440 font "sans,13" background "white"
set logscale xy
set xrange [1:100000]
set xtics ("0" 1, "50" 2, "90" 10, "99" 100, "99.9" 1000, "99.99" 10000, "99.999" 100000) nomirror
set ytics nomirror
set format y "%g"
set xlabel "percentile"
set ylabel "lateness at the executor (ms)"
set grid linecolor "#d0d0d0"
set border 3
set key top left reverse Left noenhanced
name(path) = strstrt(path, "/") > 0 ? name(path[strstrt(path, "/") + 1:]) : path
plot for [i = 1:ARGC] ARGV[i] with lines linewidth 2 title name(ARGV[i])
