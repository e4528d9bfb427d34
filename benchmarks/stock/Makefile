even: $(addprefix part,1 2 3 4 5 6 7 8 9 10 11 12)
uneven: whole part1 part2
chain: link5
link5: link4
link4: link3
link3: link2
link2: link1

part%:
	bzip2 -9 -c tenth.txt tenth.txt > /dev/null

link1 link2 link3 link4 link5:
	bzip2 -9 -c tenth.txt tenth.txt > /dev/null

whole:
	xz -T1 -6 -c tenth.txt tenth.txt > /dev/null
