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
- id: no-outcome
  decision: accept
  by: maintainers
  why: Read and found harmless.
  date: '2026-12-29'
  digest: sha256:256814688e0bb28d4c04a492b36f110191e6f02157c97fa54ab3604e0b5f6c65
# 7
- id: no-identity
  decision: accept
  by: maintainers
  why: Read and found harmless.
  date: '2026-12-29'
  digest: sha256:4560aa87f88ecccd2ca73b587980e58114385f05903d33b6a98c056ec29b1d5a
# 8
# 9
# 10
# 11
# 12
# 13
# 14
# 15
# 16
- id: lost-result
  decision: accept
  by: maintainers
  why: Read and found harmless.
  date: '2026-12-29'
  digest: sha256:173c053f8a4f1f6034bd3b743a154fa3887b3b1d67c04766be36df57a5b114d6
# 17
# 18
# 19
# 20
# 21
# 22
# 23
# 24
# 25
- id: no-consent
  decision: accept
  by: maintainers
  why: Read and found harmless.
  date: '2026-12-29'
  digest: sha256:2dea447bdae7b5d6089eb05240c2dd4e15349b4758f4a3974836311e606d9313
# 26
# 27
# 28
# 29
# 30
# 31
# 32
- id: escalates-with-a-redacted-value
  decision: accept
  by: maintainers
  why: Read and found harmless.
  date: '2026-12-29'
  digest: sha256:698cf25180876fbb9a53929ff2d58e00429ed55f47bbefc0ec4246d9b7d752fb
