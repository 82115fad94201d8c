#Claim: {
	id:     =~"^C-[0-9]+$"
	amount: number & >=0
	region: *"eu" | "us"
	items: [...{sku: string, qty: int & >0}]
}

calls: score: {
	description: "Score an insurance claim."
	pack:        "execution/python"
	program:     "score.py"
	runtime: version: "3"
	input: #Claim
	result: {id: string, units: int & >=0, high: bool}
}
