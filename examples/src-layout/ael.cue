calls: quote: {
	description: "Price a parcel."
	pack:        "execution/python"
	module:      "shipping.quotes"
	entry:       "quote"
	keywords:    true
	runtime: {path: ".venv/bin/python", version: ">=3.9"}
	input: {kilos: number & >0, region: *"eu" | "us"}
	result: {region: string, price: number}
}
