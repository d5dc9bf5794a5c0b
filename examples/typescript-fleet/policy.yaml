version: 1
name: fleet
tools:
  listVehicles: {effect: read}
  getVehicle: {effect: read}
  mileageReport: {effect: read}
  flashLights: {effect: write}
  listDrivers: {effect: read}
  assignDriver: {effect: write, roles: [dispatcher]}
  listTrips: {effect: read}
  editTrip: {effect: write}
  listGarages: {effect: read}
  getGarage: {effect: read}
  listBookings: {effect: read}
  bookService: {effect: write, roles: [dispatcher]}
  listFuelCards: {effect: read, roles: [dispatcher]}
  setFuelLimit: {effect: write, roles: [dispatcher]}
tenancy: {fields: [fleetId]}
ownership:
  - {fields: [loggedBy], attribute: user_id, except_roles: [dispatcher]}
