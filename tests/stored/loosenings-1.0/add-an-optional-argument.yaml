# Written by `dockline review`, which keeps no other comments. Protect this file with CODEOWNERS.
# The numbered lines keep decisions apart, so that git can merge those of two pull requests.
version: 1
decisions:
# 1
# 2
# 3
# 4
# 5
- id: policy:tools.item.details.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:0bdbc3497078178dee7d5106af5bb1e88bd96cbf74ff619ea6a1475cdb726a81
# 6
# 7
- id: policy:tools.count.request.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:0bdbc3497078178dee7d5106af5bb1e88bd96cbf74ff619ea6a1475cdb726a81
# 8
# 9
# 10
# 11
# 12
- id: mock:tools.item.details.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:58037fbcb11da6e7347a9d9318c1c02f822873e2186c3a9b4c5be7d0b6b51e37
# 13
# 14
# 15
# 16
# 17
- id: mock:tools.count.request.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:58037fbcb11da6e7347a9d9318c1c02f822873e2186c3a9b4c5be7d0b6b51e37
# 18
# 19
# 20
# 21
# 22
- id: policy:tools.inventory.lookup.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:0bdbc3497078178dee7d5106af5bb1e88bd96cbf74ff619ea6a1475cdb726a81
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
- id: mock:tools.inventory.lookup.schema.properties.site
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:58037fbcb11da6e7347a9d9318c1c02f822873e2186c3a9b4c5be7d0b6b51e37
