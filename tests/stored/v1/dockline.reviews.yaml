# Written by `dockline review`, which keeps no other comments. Protect this file with CODEOWNERS.
# The numbered lines keep decisions apart, so that git can merge those of two pull requests.
version: 1
decisions:
# 1
# 2
# 3
# 4
# 5
# 6
# 7
# 8
# 9
# 10
# 11
# 12
# 13
# 14
# 15
# 16
# 17
# 18
# 19
# 20
# 21
# 22
- id: signed-off
  decision: accept
  by: maintainers
  why: The reply is an answer.
  date: '2026-12-25'
  digest: sha256:256814688e0bb28d4c04a492b36f110191e6f02157c97fa54ab3604e0b5f6c65
# 23
# 24
# 25
# 26
# 27
# 28
# 29
# 30
# 31
# 32
