version: 1
policy: policy.yaml
cases: [cases]
identities:
  clerk: {tenant: alder, roles: [clerk]}
  manager: {tenant: alder, roles: [manager]}
agent:
  url: http://127.0.0.1:3000/api/chat
  body: {chatId: "${conversation_id}", message: {text: "${prompt}"}}
  reply: {path: delta, where: {type: text-delta}}
  identities:
    clerk: {headers: {Authorization: Bearer demo-alder-clerk}}
    manager: {headers: {Authorization: Bearer demo-alder-manager}}
# Start the service with ANTHROPIC_BASE_URL=http://127.0.0.1:9100/anthropic/v1.
gateway: {listen: "127.0.0.1:9100"}
tools:
  in_agent: true
  reset: [node, seed.ts]
  snapshot: [node, dump.ts]
drift: error
