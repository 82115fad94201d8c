import (
	"list"
	"strings"
)

#Claim: {
	id:     =~"^C-[0-9]+$"
	amount: number & >=0
	region: *"eu" | "us"
	note?:  string
	items: [...{sku: string, qty: int & >0}]
}
#RiskScore: {id: string, units: int & >=0, high: bool}
#Decision: {route: "pay" | "review" | "later"}
#Small: #RiskScore & {units: <10}
#Percent: int & >=0 & <=100
#Ratio:   number & >0 & <0.5
#Tree: {value: int, children: [...#Tree]}
#Chain: {next?: #Chain}
#Nested: [...#Nested]
#Tags: [...string] & list.UniqueItems() & list.MaxItems(3)
#Short: strings.MaxRunes(2)
#Counts: [string]: int & >0
#Open: {id: int, ...}
#Loose: {reason: string | null, either: int | string, "content-type": string, blob: bytes}

calls: {
	score: {pack: "test/any", program: "score", input: #Claim, result: #RiskScore}
	run_scorer: {pack: "test/any", program: "score", input: #Claim, result: #RiskScore}
	count: {pack: "test/any", program: "count", input: text: string, result: int}
	add: {pack: "test/any", program: "add", input: {a: int, b: int}, result: {sum: int}}
	ping: {pack: "test/any", program: "ping", result: string}
}
toolchains: python: version: "3"
