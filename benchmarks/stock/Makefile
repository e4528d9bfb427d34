even: $(addprefix part,1 2 3 4 5 6 7 8 9 10 11 12)
uneven: whole part1 part2

part%:
	bzip2 -9 -c tenth.txt tenth.txt > /dev/null

whole:
	xz -T1 -6 -c tenth.txt tenth.txt > /dev/null
