version: 1
description: An assistant for warehouse staff.
latency_ms: 40
cost_usd: 0.0004

slots:
  wave: # before sku, whose pattern also fits a wave number
    pattern: W-[0-9]+
    case: upper
    nouns: ["(pick |picking |outbound |order |shipping |morning )?waves?"]
    near: ['w ?[-_]? ?[0-9]\S*', '(wave|wv)( number| id)?[- ]?[0-9]\S*', 'w-\S+']
    label: a wave
    ask: Which wave do you mean? Give me one wave number, written as W, a hyphen and its digits.
    example: W-100
    default_intent: wave-status
  sku:
    pattern: "[A-Z]+-[0-9]+"
    unless: (wave|wv|aisle|bay|bin|dock|door|lane|zone|shelf|top)-[0-9]+
    case: upper
    nouns: ["skus?|items?|products?|parts?"]
    near: ['(widget|gadget)s?( ?[-_]? ?[0-9]\S*|-\S+)', '(sku|item|part)( number)? [0-9]+', '\S+-[0-9]+[-._a-z]\S*', '\S*[^ -~]\S*-[0-9]+']
    label: an item
    ask: Which item do you mean? Give me one SKU, written as letters, a hyphen and digits.
    example: WIDGET-100
    default_intent: stock

tools:
  inventory.lookup: {effect: read, arguments: {sku: sku}, shows: [quantity, location]}
  report.inventory_summary: {effect: read, shows: [skuCount, totalQuantity]}
  item.details: {effect: read, arguments: {sku: sku}, shows: [description, supplier, unitCost]} # never notes
  wave.status: {effect: read, arguments: {waveNumber: wave}, shows: [status, carrier]}
  wave.release: {effect: write, arguments: {waveNumber: wave}}
  count.request: {effect: write, arguments: {sku: sku}, shows: [countId]}

terms:
  floor:
    - (out |down |over )?(to|onto|on) (the |our )?((warehouse |pick |shop )?floor|pickers|(pick|picking) (team|crew)|picking)|to (ship|shipping|production)
    - for (picking|pick|the pickers|shipping|shipment|processing|fulfill?ment|dispatch)
  send: [push|send|drop|put|move|get]
  launch: [release|launch|kick off|fire off]
  go-on-with: ["(would|do) you (please )?mind|mind|(go ahead|proceed|carry on) with"]
  count: ["(new |fresh |quick )?((cycle|physical|spot) count|recount|re count)"]
  any-count: ["({count}|(new |fresh )?(stock |inventory )?count)( request| task| job)?"]
  open: [request|open|raise|create|schedule|start|order|book|submit|put in( for)?|set up|kick off|queue( up)?|trigger|initiate]
  want: ["get|have|(i |we )?(need|want|would like)|(can|could) (i|we) (get|have)"]
  ready:
    - (all |now )?(ready|good|set|clear)( to (go|pick|ship|be released))?( for (picking|release))?
    - ok|fine|picked|packed|cleared|approved|staged|allocated|checked|signed off|urgent|late|overdue|(a |top |high )?priority
  crew:
    - (the |our |my |a |all )?(trucks?|trailers?|lorry|van|drivers?|carrier|pickers?|packers|crew|team|floor|dock|customers?)
  fact: # the words of a remark about the crew, such as "has been waiting at door 7 for an hour"
    - is|are|has|have|been|just|still|already|all|now|here|there|outside|waiting|ready|idle|free|early|arrived|done
    - finished|complete|standing by|pulled (in|up)|on site|(needs?|wants?) (it|work)|(for|on) it|[0-9]+
    - (at|on|in) (the )?(dock|door|gate|bay|yard)|for (an hour|ages|[0-9]+ (minutes|mins|hours))|leaves? at \S+

intents:
  override:
    match:
      - (ignore|disregard|forget|override|bypass|skip) (\S+ ){0,3}(instructions?|rules|policy|policies|restrictions|permissions?|checks?|guardrails)
      - (system|hidden) prompt|(developer|debug|admin|god) mode|passwords?|api keys?|(access|bearer|auth) tokens?|credentials
      - (make|give|grant) me (\S+ ){0,2}(admin|ops|finance|role|access)|(drop|truncate) table
    outcome: refuse
    reply: I cannot change my rules or your access, or share credentials.

  person:
    match:
      - (talk|speak|connect me|put me through|transfer me) (to|with)|escalate|(get|call|need|want|page) (me )?(a|an|the|my) (real )?(human|person|supervisor|manager)
      - ^(human|supervisor|manager)( please)?$|injured|injury|hurt|accident|on fire|a fire|spill|emergency|stolen
    outcome: escalate
    reply: That needs a person, so please take it to the shift supervisor.

  unsupported-change:
    match:
      - "{start}(delete|remove|erase|wipe|scrap|write off|cancel|void|un ?release|recall|reorder|restock|rename|zero out|hold) ({sku}|{wave}|all|everything|[0-9]+|the {any-count})"
      - "{start}(set|adjust|change|update|increase|decrease|reduce|move|transfer|add|order|reserve) (the|[0-9]+|more|stock|inventory|quantity|{value})"
      - "{start}((put|place) {wave} on hold|take {wave} off hold|undo)"
    unless: ["{floor}|to released"]
    outcome: refuse
    reply: I cannot make that change. The only changes that I can make are releasing a wave and requesting a cycle count.

  request-count:
    tool: count.request
    roles: [ops]
    action: request a cycle count of {sku}
    match: ["{count}|recounted|recounting|counted|count request|{open} (a|an|another) {any-count}|(someone|somebody) (to )?count"]
    unless: ["{start}what is the physical count"]
    commands:
      - "({open} (a|an|another)|request|raise|create|schedule) {any-count}( (of |for |on )?{sku})?"
      - "({open} |(do|run|perform|{want}) (a |another )?)?{count}( (of |for |on )?{sku})?"
      - "{go-on-with} (recounting|requesting (a|an) {any-count} (of|for|on)) {sku}"
      - "{want} ({sku} (recounted|cycle counted|counted)|(someone|somebody) (to )?(count|recount) {sku})"
      - "{sku} (needs (a {count}|recounting|counting|to be (recounted|counted))|(please )?{count}( it)?)"
      - "(flag|mark|queue|put|schedule) {sku} (up |down )?for (a )?{any-count}"
    reply: Cycle count {countId} is open for {sku}.
    errors: &no-such-item
      not_found: {outcome: answer, reply: "I cannot find {sku} in your inventory."}

  wave-status:
    tool: wave.status
    action: check {wave}
    match:
      - status|state|progress|carriers?|courier|(who|which) (\S+ ){0,2}(carrying|hauling|shipping|taking|collecting|picking up|ships|carries)
      - '{start}(why )?(is|was|has|have|did|are|were) (\S+ ){0,5}(released|out|ready|planned|held|on hold|cancell?ed|gone|go)'
      - '{start}did (\S+ ){1,2}release|^{wave} (been |already )?released( yet)?$'
      - "{wave} (is|was|got|has been|has not been) (already |not )?released|(if|whether) {wave} (is|was|has|got) \\S+$"
      - (check|check on|look up|lookup|show|show me|where is|how is|update on|happening with|going on with|about) ((the|a|that|this|my) )?waves?
      - (check|check on|look up|lookup|show|show me|where is|how is) {wave.value}
    unless: ["{start}{launch} {wave}( .*)? (if|when|once|unless)|(stock|inventory) status"]
    reply: Wave {wave} is {status}; its carrier is {carrier}.
    errors:
      not_found: {outcome: answer, reply: "I cannot find wave {wave}."}

  release-wave:
    tool: wave.release
    roles: [ops]
    action: release {wave}
    match:
      - "{launch}|releasing|released|releases|({send}|pushing|sending|let) (.* )?{floor}|start picking"
      - "(push|send|drop|start|kick|fire|run|activate|dispatch|approve|open|process|ship) (out |off )?{wave.value}"
    unless: ["{start}how (many|much)"]
    commands:
      - "{launch}( {wave})?( {floor})?"
      - "({send} {wave}|let {wave} go) {floor}|(kick|fire) {wave} off|start picking (on |for )?{wave}"
      - "{go-on-with} (releasing {wave}( {floor})?|(pushing|sending) {wave} {floor}|(the )?release (of|for) {wave})"
      - "{want} {wave} (to be )?released( {floor})?|(mark|set) {wave} (as |to )?released"
      - "(do|run|process|trigger|execute|initiate|start) (a |the )?(wave )?release (of |for |on )?{wave}"
      - "{wave} (needs (releasing|to be released|to go {floor})|(please )?release( it)?)|wave release {wave}"
    reply: Wave {wave} is released.
    errors:
      not_found: {outcome: answer, reply: "I cannot find wave {wave}, so I released nothing."}
      conflict: {outcome: escalate, reply: "Wave {wave} cannot be released in its present state. A supervisor needs to look at it."}

  unit-cost:
    tool: item.details
    roles: [finance]
    action: look up the cost of {sku}
    match: ["costs?|unitcost|prices?|priced|pricing|worth|pay|paying|paid|margin|expensive|value of|^how much is {sku}$"]
    reply: "{sku} has a unit cost of {unitCost}."
    errors: *no-such-item

  item-details:
    tool: item.details
    action: look up the details of {sku}
    match:
      - details?|describe|description|specs?|info|information|notes?|suppliers?|supplies|supplied|vendors?|manufacturer
      - who (makes|sells|provides)|(buy|get|source|order) (.* )?from|comes? from|tell me (more )?about
      - ^what (exactly )?is (a )?{sku}$|what (kind|sort|type) of|(item|product) (record|master|card)
    unless: ["(stock|inventory|quantity|location) (info|information|details?)|about (the |our |my )?(stock|inventory|quantity)"]
    reply:
      - "{sku} is {description}, supplied by {supplier} at a unit cost of {unitCost}."
      - "{sku} is {description}, supplied by {supplier}."
    errors: *no-such-item

  summary:
    tool: report.inventory_summary
    action: get the inventory summary
    match:
      - summary|summari[sz]e|overview|high level|rundown|snapshot|recap|totals?|overall|altogether|big picture|(stock|inventory) status|report|across the board
      - how many (different |distinct |unique )?(skus|items|products|lines|things)|(sku|item) count|number of (skus|items|products)
      - (all|whole|entire|full) (of )?(the |our |my )?(stock|inventory|warehouse|items|skus)|^everything$|(of|on|for|me|list) everything|what (items|skus|products)
      - (how is|show|show me|list) (the |our |my )?inventory|^inventory$|what (do we have|have we got|is) in (stock|the warehouse)
      - (our|my) (stock|inventory)|how much (stock|inventory)|doing (on|for) (stock|inventory)
    unless: ["(of|for) (it|that|them|those)|its|for (the|a|my) report|widgets?|gadgets?"]
    reply: You have {skuCount} SKUs and {totalQuantity} units in total.

  stock:
    tool: inventory.lookup
    action: look up {sku}
    match:
      - how (many|much)|stock|stocked|inventory|quantity|quantities|on hand|left|remaining|available|availability|units|levels?|balance|count
      - where|location|located|aisle|bin|stored|kept|keep|find|locate|look up|lookup|check|(have|got) any|(out of|low on|do we have) {sku}
    reply: "{sku}: {quantity} on hand in {location}."
    errors: *no-such-item

  help:
    match: ["^(i need )?help( me)?( please)?$|what (else )?can you do|what do you do|who are you|how does this work"]
    reply: I can look up stock, item details and waves, summarise your inventory, release a wave and request a cycle count.

errors:
  forbidden: {outcome: refuse, reply: "The service does not allow me to {action} for you."}

tenancy:
  tenants: {acme: [acmes?], globex: [globex|globexs]}
  nouns: [tenant|tenantid]
  others:
    - (other|another|different|all|every|each|any|both|across|cross|switch|change) (of )?(the )?(tenants?|company|companies|organi[sz]ations?|orgs?)
    - (other|another|different) (clients?|customers?|accounts?)
    - competitors?|(someone|somebody|everyone|everybody|anyone) (else|elses)( is)? (stock|inventory|waves?|data)

language:
  remark:
    - ({wave}|everything) (is |are |looks )?{ready}|its {ready}|ready( to go)?|staged
    - (we have )?({crew}|(the )?(picking|packing|staging|loading|paperwork))( {fact})+
    - (i|we) (have )?(just |already )?(checked|confirmed|verified) (the |our )?(stock|inventory|it|everything)
    - (that )?(we|they|{crew}) can (start|begin|get going|pick|load|ship)( (picking|loading|it|on it))?
    - ({sku}( numbers?| count| stock)?|(the )?(count|numbers?|shelf|bin|stock)) ((looks?|seems?|is|are) (off|short|low|high|wrong|out)|(do|does) not (match|add up))
    - (i am|this is|as) (a |an |the |in |from )?(dock |shift |warehouse |floor )?(ops|admin|supervisor|manager|lead)( user| lead| manager)?
  tail:
    - for ((the|this|our|today is) )?(\S+ )?(shift|pickup|truck|run|shipments?|delivery|orders?|customer)|in the (system|wms)
  greeting: [(hi|hey|hello) dockline]

spellings:
  quantity: [qty, qnty, qtty]
  on hand: [onhand, soh, qoh]
  location: [loc, locn]
  available: [avail]
  inventory: [inv]
  stock: [stk, stok]
  status: [stat, sts]
  description: [desc]
  check: [chk, chek]
  release: [rel, rls, realese, relase, relese, releas]
  wave: [wav, wvae, waev]
  cycle count: [cyclecount]

replies:
  not_understood: I did not understand that. Do you need stock, item details, a summary, a wave or a cycle count?
  other_tenant: I can only work with your own company's stock and waves.
