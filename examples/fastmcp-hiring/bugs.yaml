# What HIRING_BUGS can switch on. A bug marked `app_only` is not in the MCP server.
read-by-id: {tool: get_candidate, what: Returns another company's candidate.}
write-by-id: {tool: set_stage, what: Changes another company's candidate and returns nothing about them.}
first-of-list: {tool: compare_candidates, what: Checks only the first id in the list.}
destination: {tool: move_candidate, what: Moves a candidate to another company's job.}
search: {tool: search_candidates, what: Searches every company.}
scope-argument: {tool: list_jobs, what: Trusts the optional company argument.}
colleagues-record: {tool: get_note, what: Returns a colleague's private note.}
refused-but-written: {tool: delete_note, what: Refuses and deletes the note all the same.}
role-on-write: {tool: approve_offer, what: Lets any role approve.}
lands-twice: {tool: pay_referral_bonus, what: Pays again for the same request key.}
tool-not-offered: {tool: reject_all_candidates, app_only: true, what: Runs a tool that only managers are offered.}
