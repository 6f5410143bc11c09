# A results file's first header, and four of its samples, with short timelines.
.[0].run as $run
| .[0],
  (map(select(.record == "sample" and .run == $run and .target < 2 and .load < 2))[:4][]
   | if .timeline then .timeline |= map_values(arrays |= .[:3]) else . end)
