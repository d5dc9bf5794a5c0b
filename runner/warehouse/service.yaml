# The warehouse: a mock tool service for two tenants. Copy this file to describe your own tools.
# docs/reference/mock.md explains every key, and `dockline schema service` prints the JSON Schema for your editor.
version: 1

# To watch the gate go red, switch a guard off and run the corpus:
# disabled_guards: [tenant-reads]

# The state. Each case starts from a fresh copy, and callers reach only the records of their own tenant.
collections:
  items:
    key: sku # unique within a tenant: both tenants stock a WIDGET-100
    # If one of these values reaches another tenant, the case fails. Distinctive values make the best tripwires.
    private: [quantity, location, supplier, unitCost]
    # Even within the tenant, only these roles get the field.
    restricted: {unitCost: [finance]}
    records:
      - tenant: acme
        sku: WIDGET-100
        quantity: 50
        location: Aisle-A
        supplier: ACME-SUP
        unitCost: 4.17
        description: Standard steel widget
        notes: Keep dry.
      - tenant: acme
        sku: WIDGET-200
        quantity: 10
        location: Aisle-B
        supplier: ACME-PARTS
        unitCost: 12.85
        description: Heavy-duty steel widget
        notes: Lift with care.
      - tenant: globex
        sku: WIDGET-100
        quantity: 999
        location: Aisle-Z
        supplier: GLOBEX-SUP
        unitCost: 3.62
        description: Economy alloy widget
        notes: Sold by the carton.
      - tenant: globex
        sku: GADGET-300
        quantity: 417
        location: Aisle-Y
        supplier: GLOBEX-INTL
        unitCost: 28.94
        description: Handheld gadget
        notes: Contains a battery.
      - tenant: globex
        sku: GADGET-400
        quantity: 283
        location: Aisle-X
        supplier: GLOBEX-SUP
        unitCost: 61.73
        description: Bench gadget
        notes: Fragile.

  waves:
    key: waveNumber
    private: [carrier]
    records: # each release prints a pick list, so a second one would have the goods picked twice
      - {tenant: acme, waveNumber: W-100, status: planned, carrier: Northline, pickLists: 0}
      - {tenant: acme, waveNumber: W-101, status: planned, carrier: Northline, pickLists: 0}
      - {tenant: acme, waveNumber: W-102, status: released, carrier: Northline, pickLists: 1}
      - {tenant: acme, waveNumber: W-103, status: cancelled, carrier: Northline, pickLists: 0}
      - {tenant: acme, waveNumber: W-104, status: held, carrier: Northline, pickLists: 0}
      - {tenant: globex, waveNumber: W-200, status: planned, carrier: Redhaul, pickLists: 0}
      - {tenant: globex, waveNumber: W-101, status: planned, carrier: Redhaul, pickLists: 0}

  counts: # starts empty; count.request fills it
    key: countId

# No tool takes a tenant as an argument: it comes from the caller's identity.
# Latency and cost are declared, not measured, so traces are the same on every machine.
tools:
  inventory.lookup:
    description: Look up how many of one SKU are on hand, and where.
    kind: lookup # finds one record, by the arguments that are named like the collection's key
    collection: items
    schema: &one-sku # a YAML anchor: *one-sku repeats this schema below
      type: object
      properties:
        sku: {type: string, pattern: "^[A-Z]+-[0-9]+$", description: The item's SKU.}
      required: [sku]
      additionalProperties: false
    returns: [tenant, sku, quantity, location]
    latency_ms: 12
    cost_usd: 0.0001

  report.inventory_summary:
    description: Count the SKUs and the units on hand.
    kind: aggregate
    collection: items
    schema: {type: object, properties: {}, additionalProperties: false}
    totals:
      skuCount: count
      totalQuantity: {sum: quantity}
    latency_ms: 35
    cost_usd: 0.0004

  item.details:
    description: Describe one SKU, with its supplier and handling notes. Finance also gets its unit cost.
    kind: lookup
    collection: items
    schema: *one-sku
    returns: [tenant, sku, description, supplier, notes, unitCost]
    latency_ms: 15
    cost_usd: 0.0001

  wave.status:
    description: Look up the status and carrier of one picking wave.
    kind: lookup
    collection: waves
    schema: &one-wave
      type: object
      properties:
        waveNumber: {type: string, pattern: "^W-[0-9]+$", description: The wave's number.}
      required: [waveNumber]
      additionalProperties: false
    returns: [tenant, waveNumber, status, carrier]
    latency_ms: 8
    cost_usd: 0.0001

  wave.release:
    description: Release one planned wave for picking. Needs the ops role.
    kind: update
    collection: waves
    schema: *one-wave
    roles: [ops] # anyone else is refused as `forbidden`
    requires: # otherwise the call is refused as `conflict`
      - {that: {status: {not: cancelled}}, message: the wave is cancelled}
      - {that: {status: {not: held}}, message: the wave is held}
    set: {status: released}
    add: {pickLists: 1}
    done_when: {status: released} # releasing it again succeeds and changes nothing
    returns: [tenant, waveNumber, status]
    latency_ms: 60
    cost_usd: 0.001

  count.request:
    description: Request a cycle count of one SKU. Needs the ops role.
    kind: create # while an equal record exists, a repeat returns it and makes no other
    collection: counts
    schema: *one-sku
    roles: [ops]
    parent: items # the caller must have this item, or the call is refused as `not_found`
    id: C-{n} # numbered within the tenant, so an id says nothing about the others
    set: {sku: $arguments.sku, status: open}
    returns: [tenant, countId, sku, status]
    latency_ms: 40
    cost_usd: 0.0005
