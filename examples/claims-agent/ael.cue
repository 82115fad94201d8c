#Claim: {id: string, amount: int & >0, items: [...string]}
#Risk: {score: number & >=0 & <=1}
#Decision: {claim: string, route: "pay" | "review"}

calls: scorer: {
	pack:    "execution/python"
	program: "score.py"
	entry:   "score"
	runtime: version: ">=3.9"
	input:  #Claim
	result: #Risk
}

grants: score: calls: ["scorer"]
grants: parse: folders: inbox: {path: "inbox", access: "read"}

deployments: split: place: score: "process"
deployments: prod: place: score: {
	address: "127.0.0.1:7445"
	tls: {ca: "certs/ca.pem", cert: "certs/worker.pem", key: "certs/worker.key"}
}
