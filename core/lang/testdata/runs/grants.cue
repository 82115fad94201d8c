_small: limits: memory: "4MiB"
grants: {
	garbage_is_free:          _small
	sharing_is_free:          _small
	growing_text:             _small
	growing_list:             _small
	growing_map:              _small
	growing_records:          _small
	growth_in_operands:       _small
	growth_is_not_caught:     _small
	growing_json:             _small
	endless_loop: limits: deadline:         "50ms"
	endless_calls: limits: deadline:        "50ms"
	endless_comparison: limits: deadline:   "50ms"
	deadline_is_not_caught: limits: deadline: "50ms"
	recursion_past_any_stack: limits: depth: 1000000000
	endless_stream: limits: output:          "1KiB"
}
