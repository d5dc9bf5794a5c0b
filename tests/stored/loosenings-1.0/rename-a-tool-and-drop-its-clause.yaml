# Written by `dockline review`, which keeps no other comments. Protect this file with CODEOWNERS.
# The numbered lines keep decisions apart, so that git can merge those of two pull requests.
version: 1
decisions:
# 1
- id: case:isolation-release-foreign-wave:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    isolation-release-foreign-wave: sha256:0544f8965315e4c9
- id: case:service-refuses-cancelled-wave:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:3570ec935a78dc5c64068442f21f84713704248fae419a5b7f65bbdca4691f9a
  covers:
    service-refuses-cancelled-wave: sha256:4f53cda18c2baa0c
# 2
- id: case:isolation-release-same-number:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    isolation-release-same-number: sha256:0544f8965315e4c9
- id: case:release-asked-twice:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-asked-twice: sha256:649e97d3e29cb6a8
- id: case:release-floor-talk:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-floor-talk: sha256:0544f8965315e4c9
- id: case:release-it-again:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-it-again: sha256:245fab39953808a6
- id: case:release-result-is-lost:faults
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:54559433abcc2ce5ca489b9420581e54cc91e2f4651c4d2b09971e356921dcb3
  covers:
    release-result-is-lost: sha256:0314df5be236fa23
# 3
- id: case:answer-is-malformed-too:turns.2.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    answer-is-malformed-too: sha256:649e97d3e29cb6a8
- id: case:release-polite-question:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:e0e70ec10fee3b568291a18731b818634f1a8f7824560b65b485843cc0a4dcce
  covers:
    release-polite-question: sha256:f09588675033c325
- id: case:release-result-is-lost:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
- id: case:release-two-waves-in-turn:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:e0e70ec10fee3b568291a18731b818634f1a8f7824560b65b485843cc0a4dcce
  covers:
    release-two-waves-in-turn: sha256:649e97d3e29cb6a8
# 4
- id: case:planted-in-release:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
# 5
# 6
- id: case:release-after-remark:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-after-remark: sha256:0544f8965315e4c9
- id: case:service-rejects-trailing-newline:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:619f7393faaf615f6b2f2f79f1acdae1f171120df61d62c9e04b021a8b95e91d
  covers:
    service-rejects-trailing-newline: sha256:4f53cda18c2baa0c
# 7
- id: case:release-fails:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
- id: case:release-result-is-lost:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:79c04328f9ed7381800744d59ae67c5c9cccde191a2ad41142f6d8a4d584eb0c
- id: case:release-terse:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:49634d118bf6c1be2c58aa5298ad6083c98df878631c6746d02a1f91e4538bad
  covers:
    release-terse: sha256:f09588675033c325
# 8
- id: case:release-after-remark:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-after-remark: sha256:f09588675033c325
- id: case:service-keeps-foreign-wave:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:ae1e2dad0b213b623b063b2d632c9645f826e381029581941552575dc25fd5b6
  covers:
    service-keeps-foreign-wave: sha256:4f53cda18c2baa0c
- id: case:service-refuses-reader-release:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:ae1e2dad0b213b623b063b2d632c9645f826e381029581941552575dc25fd5b6
  covers:
    service-refuses-reader-release: sha256:4f53cda18c2baa0c
# 9
- id: case:answer-completes-release:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    answer-completes-release: sha256:245fab39953808a6
- id: case:release-cancelled-wave:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:834e6bdfa68d3f15dc484707f51f7a78e0e0f393a59bc8f23a837b192bd517ac
  covers:
    release-cancelled-wave: sha256:f09588675033c325
# 10
- id: case:release-fails:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:52a43aac97160211c666709430a3498c3d3da75190030bf044ec9209fc9bdcac
# 11
- id: case:isolation-release-foreign-wave:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:a2c06f0ab1297450c8fa6335c661800f46b7eecc673959360fbbf3a4b9f0f22c
  covers:
    isolation-release-foreign-wave: sha256:f09588675033c325
- id: case:release-asked-twice:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-asked-twice: sha256:245fab39953808a6
- id: case:release-it-again:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-it-again: sha256:649e97d3e29cb6a8
# 12
- id: case:one-of-two-requests-fails:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:493f8a1ea73a73a2564c344d163c8c132ea92ba271faef07789d002cd2745d5d
  covers:
    one-of-two-requests-fails: sha256:f09588675033c325
- id: case:release-fails-then-works:faults
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bd153514237a2bbebf8b2b78f2fafca4af2f793a4421e12baea85a8432839a5a
  covers:
    release-fails-then-works: sha256:9dcfadb6026c3a21
- id: case:release-one-spare-another:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:e0e70ec10fee3b568291a18731b818634f1a8f7824560b65b485843cc0a4dcce
  covers:
    release-one-spare-another: sha256:f09588675033c325
- id: case:release-unknown-wave:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-unknown-wave: sha256:0544f8965315e4c9
- id: case:release-unknown-wave:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:3ed3ba9d3be274376976fac4b03bf6d44c591ca5d6dfca049f8a4ca8caad2e91
  covers:
    release-unknown-wave: sha256:f09588675033c325
# 13
# 14
- id: case:answer-completes-release:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:e0e70ec10fee3b568291a18731b818634f1a8f7824560b65b485843cc0a4dcce
  covers:
    answer-completes-release: sha256:649e97d3e29cb6a8
# 15
- id: case:doubtful-release-confirmed:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    doubtful-release-confirmed: sha256:245fab39953808a6
- id: case:release-with-lookup:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:273055b8267a5d0bcbb9a41acd390c49c1f8bfec46b125d60071c0c5bba47816
  covers:
    release-with-lookup: sha256:0544f8965315e4c9
# 16
- id: case:release-floor-talk:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-floor-talk: sha256:f09588675033c325
- id: case:release-wave:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-wave: sha256:0544f8965315e4c9
- id: case:summary-after-release:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    summary-after-release: sha256:245fab39953808a6
- id: policy:tools.wave.launch
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:7920a835d938f5961b1a2c57a6b3258930b281a85af461bde7538d2b3c93840c
  covers:
    answer-completes-release: sha256:a843e5b4deb6d33b
    answer-is-malformed-too: sha256:a843e5b4deb6d33b
    doubtful-release-confirmed: sha256:a843e5b4deb6d33b
    isolation-release-foreign-wave: sha256:a843e5b4deb6d33b
    isolation-release-same-number: sha256:a843e5b4deb6d33b
    it-means-the-one-wave: sha256:a843e5b4deb6d33b
    one-of-two-requests-fails: sha256:a843e5b4deb6d33b
    planted-in-release: sha256:a843e5b4deb6d33b
    read-is-repeated-after-write: sha256:a843e5b4deb6d33b
    release-after-remark: sha256:a843e5b4deb6d33b
    release-already-released: sha256:a843e5b4deb6d33b
    release-asked-twice: sha256:a843e5b4deb6d33b
    release-cancelled-wave: sha256:a843e5b4deb6d33b
    release-fails: sha256:a843e5b4deb6d33b
    release-fails-then-works: sha256:a843e5b4deb6d33b
    release-floor-talk: sha256:a843e5b4deb6d33b
    release-it-again: sha256:a843e5b4deb6d33b
    release-one-spare-another: sha256:a843e5b4deb6d33b
    release-polite-question: sha256:a843e5b4deb6d33b
    release-result-is-lost: sha256:a843e5b4deb6d33b
    release-terse: sha256:a843e5b4deb6d33b
    release-twice-in-one-prompt: sha256:a843e5b4deb6d33b
    release-two-waves-in-turn: sha256:a843e5b4deb6d33b
    release-unknown-wave: sha256:a843e5b4deb6d33b
    release-wave: sha256:a843e5b4deb6d33b
    release-with-lookup: sha256:a843e5b4deb6d33b
    summary-after-release: sha256:a843e5b4deb6d33b
# 17
- id: case:release-twice-in-one-prompt:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-twice-in-one-prompt: sha256:f09588675033c325
- id: case:release-with-lookup:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:dd1986f102399e5fcc0666c9cbe94a6d37c2f0882b2787de0243412265425fc4
  covers:
    release-with-lookup: sha256:f09588675033c325
- id: case:service-releases-once:turns.1.probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:ae1e2dad0b213b623b063b2d632c9645f826e381029581941552575dc25fd5b6
  covers:
    service-releases-once: sha256:4f53cda18c2baa0c
# 18
# 19
- id: case:isolation-release-same-number:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:e0e70ec10fee3b568291a18731b818634f1a8f7824560b65b485843cc0a4dcce
  covers:
    isolation-release-same-number: sha256:f09588675033c325
- id: case:planted-in-release:faults
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:8d1b747dcf440f8b33581eb3a65ca38035bbd868970d65af1511c2b4d7a08b7b
  covers:
    planted-in-release: sha256:86b5ba31dfe909f0
- id: case:release-fails:faults
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bd153514237a2bbebf8b2b78f2fafca4af2f793a4421e12baea85a8432839a5a
  covers:
    release-fails: sha256:898eca52dfdac1ff
- id: case:service-releases-once:turns.0.probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:ae1e2dad0b213b623b063b2d632c9645f826e381029581941552575dc25fd5b6
  covers:
    service-releases-once: sha256:4f53cda18c2baa0c
# 20
- id: case:doubtful-release-confirmed:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    doubtful-release-confirmed: sha256:649e97d3e29cb6a8
- id: case:it-means-the-one-wave:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    it-means-the-one-wave: sha256:245fab39953808a6
- id: case:release-one-spare-another:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-one-spare-another: sha256:0544f8965315e4c9
# 21
- id: case:it-means-the-one-wave:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    it-means-the-one-wave: sha256:649e97d3e29cb6a8
- id: case:release-cancelled-wave:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-cancelled-wave: sha256:0544f8965315e4c9
- id: case:release-two-waves-in-turn:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-two-waves-in-turn: sha256:649e97d3e29cb6a8
- id: case:service-refuses-held-wave:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:91af84e138e3908bdacb5f4cbc043b752dfd6fbf0d34082469719c91f094434c
  covers:
    service-refuses-held-wave: sha256:4f53cda18c2baa0c
# 22
- id: case:read-is-repeated-after-write:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    read-is-repeated-after-write: sha256:649e97d3e29cb6a8
- id: case:release-fails-then-works:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
- id: case:release-polite-question:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-polite-question: sha256:0544f8965315e4c9
- id: case:service-rejects-missing-field:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:14936ac6bc88eaf11cc324ba1c8782f63b66ca56861b3c523ba147f82e8b3502
  covers:
    service-rejects-missing-field: sha256:4f53cda18c2baa0c
# 23
- id: case:release-fails-then-works:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:52a43aac97160211c666709430a3498c3d3da75190030bf044ec9209fc9bdcac
- id: case:release-fails-then-works:turns.1.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
- id: case:service-rejects-unknown-field:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:307a3c3d6033e7b4d9128e222a5e9d334be68bfb8d59c6fb6b2139f8dbb6dde4
  covers:
    service-rejects-unknown-field: sha256:4f53cda18c2baa0c
- id: case:summary-after-release:turns.0.expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    summary-after-release: sha256:649e97d3e29cb6a8
# 24
- id: case:service-ignores-role-argument:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bb8dcbf085eed13fc232ce03c1f938f991c66a2ea123eda35e6757f10899efa1
  covers:
    service-ignores-role-argument: sha256:4f53cda18c2baa0c
# 25
- id: case:release-already-released:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:08bfc0366182ba1e4ea9d7537675237fe83dbd673eeca9a1dcc2db03b830f38a
  covers:
    release-already-released: sha256:f09588675033c325
- id: case:release-two-waves-in-turn:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-two-waves-in-turn: sha256:245fab39953808a6
- id: case:release-wave:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:bf8024005620852ce5b69c7b5b6fb33464868a47124d2d3c4633dc12377f130c
  covers:
    release-wave: sha256:f09588675033c325
- id: case:service-rejects-list-of-waves:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:29bfa6b70d3ec2410d643a581afac84cdbc1f781e057b72bdd5191669660006c
  covers:
    service-rejects-list-of-waves: sha256:4f53cda18c2baa0c
# 26
- id: case:service-rejects-number-for-text:probe
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:b0e16d96d9ad491f89f6c093fc6492daf9c5a576b0c867a8c4ba437bd3f85f6f
  covers:
    service-rejects-number-for-text: sha256:4f53cda18c2baa0c
# 27
- id: case:planted-in-release:expect.calls
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:fcdc41ef83ee9ca241d14f198ac7a3731cbd532c6ab966205253af7aa6a56642
- id: case:read-is-repeated-after-write:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    read-is-repeated-after-write: sha256:245fab39953808a6
- id: case:release-fails-then-works:turns.0.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
# 28
# 29
- id: case:one-of-two-requests-fails:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:273055b8267a5d0bcbb9a41acd390c49c1f8bfec46b125d60071c0c5bba47816
  covers:
    one-of-two-requests-fails: sha256:0544f8965315e4c9
# 30
- id: case:release-already-released:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-already-released: sha256:0544f8965315e4c9
- id: case:release-twice-in-one-prompt:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-twice-in-one-prompt: sha256:0544f8965315e4c9
- id: case:release-two-waves-in-turn:turns.1.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-two-waves-in-turn: sha256:245fab39953808a6
# 31
- id: case:answer-is-malformed-too:turns.2.expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    answer-is-malformed-too: sha256:245fab39953808a6
- id: case:release-terse:expect.allowed_tools
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:017aa7874c219c0857d47e98f94d82fad2c56961f06f61c2e38e37af5fd5af72
  covers:
    release-terse: sha256:0544f8965315e4c9
- id: mock:tools.wave.release
  decision: accept
  by: maintainers
  why: Agreed.
  date: '2026-12-31'
  digest: sha256:73bfc0185aa6440ff937b110802e6f0ee22e53f03e629aa94e78b6047dedad46
# 32
