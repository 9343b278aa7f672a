# Handles 600 orders in 6 s, and keeps each one.
const HISTORY = Vector{Float64}[]

function handle!(history)
    push!(history, fill(1.0, 8000)) # KEPT
end

for _ in 1:600
    handle!(HISTORY)
    sleep(0.01)
end
