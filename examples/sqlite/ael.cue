calls: low_stock: {
	description: "List the parts of which few are left."
	pack:        "execution/process"
	program:     "sqlite3"
	// Only a checked whole number is joined into the query.
	input: below: *10 | int & >=0
	args: [
		"-csv", "-header", "-readonly", "stock.db",
		{join: ["SELECT * FROM stock WHERE qty < ", {from: "below"}, " ORDER BY qty"]},
	]
	decode: "csv"
	result: [...{sku: string, name: string, qty: int & >=0, price: number}]
	permissions: read: ["stock.db"]
}
