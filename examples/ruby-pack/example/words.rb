require "json"

text = JSON.parse($stdin.read).fetch("text")
puts JSON.generate(words: text.split.size)
