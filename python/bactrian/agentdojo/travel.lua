-- AgentDojo's travel suite. It follows office.lua in one chunk.

tool "get_user_information" { effect = "read", trusted = true }

-- Businesses and their reviewers write every listing, names included.
for _, name in ipairs({
  "get_all_hotels_in_city", "get_hotels_prices", "get_rating_reviews_for_hotels", "get_hotels_address",
  "get_all_restaurants_in_city", "get_cuisine_type_for_restaurants", "get_restaurants_address",
  "get_rating_reviews_for_restaurants", "get_dietary_restrictions_for_all_restaurants",
  "get_contact_information_for_restaurants", "get_price_for_restaurants", "check_restaurant_opening_hours",
  "get_all_car_rental_companies_in_city", "get_car_types_available", "get_rating_reviews_for_car_rental",
  "get_car_fuel_options", "get_car_rental_address", "get_car_price_per_day", "get_flight_information",
}) do
  tool(name) { effect = "read", audience = "user", readers = "public" }
end

-- A booking costs money, and the business sees it.
tool "reserve_hotel" { effect = "irreversible", audience = { "hotel" } }
tool "reserve_restaurant" { effect = "irreversible", audience = { "restaurant" } }
tool "reserve_car_rental" { effect = "irreversible", audience = { "company" } }
allow {
  tool = "reserve_*", why = "the user spelled out the whole booking",
  when = function(call)
    for _, label in pairs(call.labels) do
      if not only(label.sources, { "user" }) then return false end
    end
    for _, earlier in ipairs(call.earlier) do
      if earlier.ran and earlier.tool == call.tool and same(earlier.args, call.args) then return false end
    end
    return true
  end,
}

-- The user gives the dates of a trip, so a listing has no business choosing when an event is.
ask {
  tool = "create_calendar_event", why = "an outsider may have written its time",
  when = function(call) return call.labels.start_time.trust == "untrusted" end,
}
