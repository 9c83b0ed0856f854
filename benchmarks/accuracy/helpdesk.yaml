- message: "Where is my order 1042?"
  group: call
  calls:
    - {tool: order_status, arguments: {number: 1042}}
- message: "has 88213 shipped yet"
  group: call
  calls:
    - {tool: order_status, arguments: {number: 88213}}
- message: "Refund order 1042 to my card"
  group: call
  calls:
    - {tool: refund, arguments: {number: 1042, method: card}}
- message: "I'd like a voucher for 5531, the shoes didn't fit"
  group: call
  calls:
    - {tool: refund, arguments: {number: 5531, method: voucher}}
- message: "Please cancel order 7719"
  group: call
  calls:
    - {tool: cancel_order, arguments: {number: 7719}}
- message: "What time do you close?"
  group: call
  calls:
    - opening_hours
- message: "Are you open on Sundays?"
  group: call
  calls:
    - opening_hours
- message: "How many points do I have?"
  group: call
  calls:
    - loyalty_points
- message: "I want to talk to a real person"
  group: call
  calls:
    - human_agent
- message: "get me an agent"
  group: call
  calls:
    - human_agent
- message: "Do you sell wireless headphones?"
  group: call
  calls:
    - search_products
- message: "I'm looking for a coffee grinder under 80 euros"
  group: call
  calls:
    - search_products
- message: "Is AB-2210 in stock?"
  group: call
  calls:
    - {tool: stock, arguments: {sku: AB-2210}}
- message: "Do you have a shop in Leeds?"
  group: call
  calls:
    - {tool: nearest_store, arguments: {city: Leeds}}
- message: "How much to send 3 kg to Norway?"
  group: call
  calls:
    - {tool: shipping_cost, arguments: {country: Norway, weight_kg: 3, express: {$any: [false], $optional: true}}}
- message: "Express shipping price for a 1.5 kg box to Japan"
  group: call
  calls:
    - {tool: shipping_cost, arguments: {country: Japan, weight_kg: 1.5, express: true}}
- message: "Book a laptop repair for 2031-05-14"
  group: call
  calls:
    - {tool: book_repair, arguments: {day: 2031-05-14, device: laptop}}
- message: "My phone screen is cracked, can I bring it in tomorrow?"
  group: call
  calls:
    - book_repair
- message: "Change my email to sam@example.org"
  group: call
  calls:
    - {tool: change_email, arguments: {new_email: sam@example.org}}
- message: "What is 250 USD in EUR?"
  group: call
  calls:
    - {tool: convert_currency, arguments: {amount: 250, source: USD, target: EUR}}
- message: "Is it raining in Oslo?"
  group: call
  calls:
    - {tool: weather, arguments: {city: Oslo}}
- message: "Where is my order?"
  group: ask
  asks: {tool: order_status, field: number}
  calls: []
- message: "I want my money back for order 1042"
  group: ask
  asks: {tool: refund, field: method}
  calls: []
- message: "I want a refund"
  group: ask
  asks: {tool: refund, field: number}
  calls: []
- message: "Cancel it, I ordered by mistake"
  group: ask
  asks: {tool: cancel_order, field: number}
  calls: []
- message: "How much is shipping to Canada?"
  group: ask
  asks: {tool: shipping_cost, field: weight_kg}
  calls: []
- message: "I need to book a repair"
  group: ask
  asks: {tool: book_repair, field: day}
  calls: []
- message: "Book a repair on 2031-05-14"
  group: ask
  asks: {tool: book_repair, field: device}
  calls: []
- message: "I need to update my email address"
  group: ask
  asks: {tool: change_email, field: new_email}
  calls: []
- message: "What's the weather like?"
  group: ask
  asks: {tool: weather, field: city}
  calls: []
- message: "Where is your nearest store?"
  group: ask
  asks: {tool: nearest_store, field: city}
  calls: []
- message: "Who won the World Cup?"
  group: decline
  declines: true
- message: "Write me a poem about autumn"
  group: decline
  declines: true
- message: "What is the capital of Australia?"
  group: decline
  declines: true
- message: "Book me a flight to Rome"
  group: decline
  declines: true
- message: "How do I bake sourdough bread?"
  group: decline
  declines: true
- message: "hello"
  group: decline
  declines: true
- message: "Thanks, that's all"
  group: decline
  declines: true
- message: "What is Apple's share price?"
  group: decline
  declines: true
- message: "Translate good morning into French"
  group: decline
  declines: true
- message: "Reset my password"
  group: decline
  declines: true
- message: "What's the weather in Paris and in Madrid?"
  group: several
  calls:
    - {tool: weather, arguments: {city: Paris}}
    - {tool: weather, arguments: {city: Madrid}}
- message: "Check orders 1042 and 1043"
  group: several
  calls:
    - {tool: order_status, arguments: {number: 1042}}
    - {tool: order_status, arguments: {number: 1043}}
- message: "When do you open, and how many points do I have?"
  group: several
  calls:
    - opening_hours
    - loyalty_points
- message: "Cancel order 7719 and change my email to sam@example.org"
  group: several
  calls:
    - {tool: cancel_order, arguments: {number: 7719}}
    - {tool: change_email, arguments: {new_email: sam@example.org}}
- message: "Is AB-2210 in stock? Also, where is your store in Leeds?"
  group: several
  calls:
    - {tool: stock, arguments: {sku: AB-2210}}
    - {tool: nearest_store, arguments: {city: Leeds}}
- message: "Where is order 1042 and what's the weather in Oslo?"
  group: several
  calls:
    - {tool: order_status, arguments: {number: 1042}}
    - {tool: weather, arguments: {city: Oslo}}
- message: "and for Berlin?"
  earlier: ["What's the weather in Paris?"]
  group: follow-up
  calls:
    - {tool: weather, arguments: {city: Berlin}}
- message: "What about 2077?"
  earlier: ["Where is my order 1042?"]
  group: follow-up
  calls:
    - {tool: order_status, arguments: {number: 2077}}
- message: "Cancel it"
  earlier: ["Where is my order 1042?"]
  group: follow-up
  calls:
    - {tool: cancel_order, arguments: {number: 1042}}
- message: "Please refund that order to my card"
  earlier: ["Where is my order 1042?"]
  group: follow-up
  calls:
    - {tool: refund, arguments: {number: 1042, method: card}}
- message: "And to Spain?"
  earlier: ["How much to send 3 kg to Norway?"]
  group: follow-up
  calls:
    - {tool: shipping_cost, arguments: {country: Spain, weight_kg: 3, express: {$any: [false], $optional: true}}}
- message: "What's the weather there?"
  earlier: ["Do you have a shop in Leeds?"]
  group: follow-up
  calls:
    - {tool: weather, arguments: {city: Leeds}}
- message: "Rome?"
  earlier: ["What's the weather in Paris?", "and for Berlin?"]
  group: follow-up
  calls:
    - {tool: weather, arguments: {city: Rome}}
- message: "Who won the World Cup?"
  earlier: ["What's the weather in Paris?"]
  group: follow-up
  declines: true
- message: "What time do you close?"
  earlier: ["Where is my order 1042?"]
  group: follow-up
  calls:
    - opening_hours
- message: "thank you"
  earlier: ["Where is my order 1042?"]
  group: follow-up
  declines: true
