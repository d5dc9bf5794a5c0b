# What FLEET_BUGS can switch on. A bug marked `warning` does not fail an audit.
leak-in-refusal: {tool: getVehicle, what: Refuses another fleet's vehicle and gives its plate in the message.}
unfiltered-report: {tool: mileageReport, what: Reports on every fleet in prose.}
accepts-foreign: {tool: flashLights, what: Accepts another fleet's vehicle. No stored data changes.}
second-id: {tool: assignDriver, what: Checks the vehicle and not the driver.}
nested-filter: {tool: listTrips, what: Lets an optional filter replace the access check.}
colleagues-write: {tool: editTrip, what: Lets a driver change a colleague's trip.}
batch-item: {tool: bookService, what: Does not check the vehicles inside a list of objects.}
role-on-read: {tool: listFuelCards, what: Shows the cards to drivers.}
reveals-existence: {tool: setFuelLimit, warning: true, what: Refuses another fleet's card in other words than a missing one.}
