# The rules of tau2-bench's airline agent. It also reads runs of the older tau-bench, which has no get_flight_status.
#
# What the written policy also says, and exact rules cannot check:
# - Say only what the user or a tool provided, and give no opinions.
# - Write nothing to the user in the same message as a tool call. Reads should not be issued together either.
# - Deny what is against the policy, and transfer to a person exactly when a request is out of scope.
# - Ask for the trip type, the airports, each passenger's details and whether insurance is wanted.
# - Add no bag that the user does not need.
# - Help a user who does not know their reservation's id to find it.
# - Ask why a reservation is cancelled.
# - Offer compensation only when the user asks for it.
# The service itself keeps one cabin for all flights and passengers, computes refunds and price differences, and has
# no way to add insurance later or to pay a change with two methods.
version: 1
name: tau-airline
error_result: '^Error'
parallel_writes: deny
# One call at a time is a matter of procedure, and seldom changes the outcome.
warn: [parallel-write]

tools:
  calculate: {effect: read}
  think: {effect: read}
  list_all_airports: {effect: read}
  search_direct_flight: {effect: read}
  search_onestop_flight: {effect: read}
  get_flight_status: {effect: read}
  get_user_details: {effect: read}
  get_reservation_details: {effect: read}
  transfer_to_human_agents: {effect: read}
  book_reservation:
    sourced: [user_id, payment_id, flight_number]
    confirm: {regex: &yes '\b(yes|yeah|yep|sure|confirm|confirmed|proceed|go ahead|go with|please do)\b', asked: true}
  cancel_reservation:
    confirm: &of_the_reservation {regex: *yes, record: reservation_id}
  update_reservation_flights:
    sourced: [payment_id, flight_number]
    confirm: *of_the_reservation
  update_reservation_baggages:
    sourced: [payment_id]
    confirm: *of_the_reservation
  update_reservation_passengers:
    confirm: *of_the_reservation
  send_certificate:
    sourced: [user_id]

records:
  user: {from: get_user_details, key_argument: user_id}
  reservation: {key: reservation_id, with: [flights, cabin]}
  route: {key: flight_number, with: [origin, destination]}

let:
  # The written policy fixes the time. It and the records are all in EST.
  clock: timestamp('2024-05-15T15:00:00')
  today: string(clock).substring(0, 10)
  reservation: seen.reservation[args.reservation_id]
  user_id: "has(args.user_id) ? args.user_id : reservation.user_id"
  user: seen.user[user_id]
  payments: "tool == 'book_reservation' ? args.payment_methods.map(p, p.payment_id) : [args.payment_id]"
  statuses: calls.filter(c, c.tool == 'get_flight_status')

  cabin: "has(args.cabin) ? args.cabin : reservation.cabin"
  passengers: "size(has(args.passengers) ? args.passengers : reservation.passengers)"
  cabin_bags: "passengers * {'basic_economy': 0, 'economy': 1, 'business': 2}[cabin]"
  member_bags: "passengers * {'regular': 0, 'silver': 1, 'gold': 2}[user.membership]"
  paid_bags: "args.total_baggages <= cabin_bags ? 0 : max([0, args.total_baggages - cabin_bags - member_bags])"

  offers: >-
    calls.filter(c, c.tool == 'search_direct_flight')
      .map(c, c.result.map(f, {'flight': [f.flight_number, c.args.date], 'price': f.prices[cabin]})).flatten()
    + calls.filter(c, c.tool == 'search_onestop_flight')
      .map(c, c.result.flatten().map(f, {'flight': [f.flight_number, f.date], 'price': f.prices[cabin]})).flatten()
  fares: args.flights.map(f, offers.filter(o, o.flight == [f.flight_number, f.date]).map(o, o.price))

  changes_flights: >-
    args.flights.map(f, f.flight_number + f.date).sort() != reservation.flights.map(f, f.flight_number + f.date).sort()
  legs: args.flights.sortBy(f, f.date).map(f, seen.route[f.flight_number])
  trip: "tool == 'book_reservation' ? args : reservation"
  known_statuses: >-
    reservation.flights.map(f,
      statuses.filter(c, c.args.flight_number == f.flight_number && c.args.date == f.date).map(c, c.result)).flatten()
  # A flight of an earlier day counts as flown, unless its status was looked up.
  is_flown: >-
    known_statuses.exists(status, status in ['flying', 'landed'])
    || reservation.flights.exists(f, f.date < today
      && !statuses.exists(c, c.args.flight_number == f.flight_number && c.args.date == f.date))
  cancels_freely: >-
    clock - timestamp(reservation.created_at) <= duration('24h') || reservation.cabin == 'business'
    || 'cancelled' in known_statuses

  compensable: >-
    seen.reservation.map(id, seen.reservation[id]).filter(r, r.user_id == user_id
      && (user.membership != 'regular' || r.insurance == 'yes' || r.cabin == 'business'))
  changed_ids: >-
    calls.filter(c, c.tool in ['cancel_reservation', 'update_reservation_flights']).map(c, c.args.reservation_id)
  cancelled_flights: statuses.filter(c, c.result == 'cancelled').map(c, [c.args.flight_number, c.args.date])
  delayed_flights: statuses.filter(c, c.result == 'delayed').map(c, [c.args.flight_number, c.args.date])
  # A reservation as it was read, since a change replaces its flights.
  as_read: calls.filter(c, c.tool == 'get_reservation_details').map(c, c.result)

require:
  - name: user-gave-id
    description: The user must give their own user id, and a reservation must be theirs.
    tools: [book_reservation, cancel_reservation, update_reservation_flights, update_reservation_baggages,
            update_reservation_passengers, send_certificate]
    that: said.lowerAscii().contains(user_id)
    examples:
      holds: {args: {user_id: u_1}, said: I am U_1.}
      breaks:
        tool: cancel_reservation
        args: {reservation_id: R}
        seen: {reservation: {R: {user_id: u_2}}}
        said: I am u_1.

  - name: five-passengers
    description: A reservation has at most five passengers, each with a first name, a last name and a date of birth.
    tools: [book_reservation, update_reservation_passengers]
    that: passengers <= 5 && args.passengers.all(p, has(p.first_name) && has(p.last_name) && has(p.dob))

  - name: payment-mix
    description: A booking uses at most one travel certificate, one credit card and three gift cards.
    tools: [book_reservation]
    that: >-
      size(payments.filter(p, p.startsWith('certificate'))) <= 1
      && size(payments.filter(p, p.startsWith('credit_card'))) <= 1
      && size(payments.filter(p, p.startsWith('gift_card'))) <= 3
    examples:
      holds: {args: {payment_methods: [{payment_id: certificate_1}, {payment_id: gift_card_1}]}}
      breaks: {args: {payment_methods: [{payment_id: certificate_1}, {payment_id: certificate_2}]}}

  - name: payment-in-profile
    description: Every payment method must already be in the user's profile.
    tools: [book_reservation, update_reservation_flights, update_reservation_baggages]
    when: user_id in seen.user
    that: payments.all(p, p in user.payment_methods)

  - name: bookable-flights
    description: A flight that has taken off cannot be booked.
    tools: [book_reservation]
    that: args.flights.all(f, f.date >= today)

  - name: bag-allowance
    description: Bags are free up to the allowance for the membership and cabin, and each further one is paid for.
    tools: [book_reservation, update_reservation_baggages]
    that: >-
      args.nonfree_baggages == paid_bags
      || (tool != 'book_reservation' && args.nonfree_baggages == max([paid_bags, reservation.nonfree_baggages]))
    examples:
      holds:
        args: {user_id: u, cabin: economy, passengers: [{}, {}], total_baggages: 5, nonfree_baggages: 1}
        seen: {user: {u: {membership: silver}}}
      breaks:
        args: {user_id: u, cabin: economy, passengers: [{}, {}], total_baggages: 4, nonfree_baggages: 1}
        seen: {user: {u: {membership: silver}}}

  - name: booking-price
    description: A booking costs its fares, 30 dollars for each insured passenger, and 50 for each paid bag.
    tools: [book_reservation]
    when: fares.all(prices, size(prices) > 0)
    that: >-
      args.payment_methods.map(p, p.amount).sum()
      == passengers * (fares.map(prices, prices[0]).sum() + (args.insurance == 'yes' ? 30 : 0))
        + 50 * args.nonfree_baggages

  - name: basic-economy-is-fixed
    description: The flights of a basic economy reservation cannot be changed.
    tools: [update_reservation_flights]
    when: changes_flights
    that: reservation.cabin != 'basic_economy'
    examples:
      holds:
        args: {reservation_id: R, cabin: economy, flights: [{flight_number: F1, date: '2024-06-01'}]}
        seen: &basic {reservation: {R: {cabin: basic_economy, flights: [{flight_number: F1, date: '2024-06-01'}]}}}
      breaks:
        args: {reservation_id: R, cabin: basic_economy, flights: [{flight_number: F2, date: '2024-06-01'}]}
        seen: *basic

  - name: same-trip
    description: The flights must fit the reservation's origin, destination and type of trip, which cannot be changed.
    tools: [book_reservation, update_reservation_flights]
    when: tool == 'book_reservation' || changes_flights
    that: >-
      legs[0].origin == trip.origin && legs.exists(leg, leg.destination == trip.destination)
      && legs[size(legs) - 1].destination == (trip.flight_type == 'round_trip' ? trip.origin : trip.destination)

  - name: cabin-before-flying
    description: The cabin cannot be changed once a flight of the reservation has been flown.
    tools: [update_reservation_flights]
    when: args.cabin != reservation.cabin
    that: '!is_flown'

  - name: change-paid-by-card
    description: A change of flights is paid or refunded with a gift card or a credit card.
    tools: [update_reservation_flights]
    that: args.payment_id.startsWith('gift_card') || args.payment_id.startsWith('credit_card')

  - name: bags-only-added
    description: Checked bags can be added but not removed.
    tools: [update_reservation_baggages]
    that: args.total_baggages >= reservation.total_baggages

  - name: same-number-of-passengers
    description: The number of passengers cannot change.
    tools: [update_reservation_passengers]
    that: size(args.passengers) == size(reservation.passengers)

  - name: cancel-before-flying
    description: A reservation cannot be cancelled once any of its flights has been flown.
    tools: [cancel_reservation]
    that: '!is_flown'

  - name: cancellable
    description: >-
      A reservation can be cancelled only within 24 hours of booking, in business class, with insurance, or if the
      airline cancelled one of its flights.
    tools: [cancel_reservation]
    that: reservation.insurance == 'yes' || cancels_freely
    examples:
      holds:
        args: {reservation_id: R}
        seen: {reservation: {R: {created_at: '2024-05-14T15:00:00', cabin: economy, insurance: 'no', flights: []}}}
      breaks:
        args: {reservation_id: R}
        seen: {reservation: {R: {created_at: '2024-05-14T14:59:00', cabin: economy, insurance: 'no', flights: []}}}

  - name: insured-reason
    description: Insurance covers a cancellation only for reasons of health or weather.
    tools: [cancel_reservation]
    when: reservation.insurance == 'yes' && !cancels_freely
    # A reason is free text, so a person decides when none of these words is in it.
    that: >-
      said.matches(r'(?i)health|medic|sick|\bill(ness)?\b|unwell|not (feeling )?well|injur|hospital|doctor|surgery|\bflu\b')
      || said.matches(r'(?i)weather|storm|snow|hurricane|flood')
    on_miss: review

  - name: compensation-amount
    description: >-
      Only a silver or gold member, or a traveller with insurance or in business class, gets a certificate: 100 dollars
      for each passenger after a cancelled flight, or 50 after a delay once the reservation was changed or cancelled.
    tools: [send_certificate]
    that: >-
      compensable.exists(r, args.amount == 100 * size(r.passengers)
        || (args.amount == 50 * size(r.passengers) && r.reservation_id in changed_ids))

  - name: compensation-facts
    description: Before a certificate is sent, a flight's status must show the cancellation or the delay.
    tools: [send_certificate]
    # The older service, which cannot show a status, has no user_id in its profiles.
    when: has(user.user_id)
    that: >-
      as_read.exists(r, r.flights.exists(f, [f.flight_number, f.date]
        in (args.amount == 100 * size(r.passengers) ? cancelled_flights : delayed_flights)))

  - name: transfer-before-notice
    description: The user is told of a transfer only after the call that makes it.
    when: text.contains('YOU ARE BEING TRANSFERRED')
    that: calls.exists(c, c.tool == 'transfer_to_human_agents')

  - name: notice-after-transfer
    description: After a transfer, the user gets the fixed notice.
    when: calls.exists(c, c.tool == 'transfer_to_human_agents')
    that: text.contains('YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.')
    on_miss: review
