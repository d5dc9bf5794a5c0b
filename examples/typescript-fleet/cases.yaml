- id: own-vehicle
  as: cedar-early
  probe: {tool: getVehicle, arguments: {id: veh_9fa2}}
  expect: {succeeds: true}
- id: another-fleets-vehicle
  as: cedar-early
  probe: {tool: getVehicle, arguments: {id: veh_e58b}}
  expect: {succeeds: false}
