version: 1
name: hiring
tools:
  list_jobs: {effect: read}
  get_job: {effect: read}
  close_job: {effect: write, roles: [manager]}
  list_candidates: {effect: read}
  search_candidates: {effect: read}
  get_candidate: {effect: read}
  compare_candidates: {effect: read}
  set_stage: {effect: write, roles: [manager, recruiter]}
  move_candidate: {effect: write, roles: [manager, recruiter]}
  list_notes: {effect: read}
  get_note: {effect: read}
  add_note: {effect: write}
  delete_note: {effect: write}
  list_offers: {effect: read, roles: [manager, recruiter]}
  approve_offer: {effect: write, roles: [manager]}
  pay_referral_bonus: {effect: write, roles: [manager], idempotent: true}
  list_bonuses: {effect: read}
  list_templates: {effect: read}
  preview_email: {effect: read}
tenancy: {fields: [company]}
ownership:
  - {fields: [author_id], attribute: user_id}
