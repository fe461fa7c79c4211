// A report's rows are in the file itself.
const results = new Results();
results.load(JSON.parse($("#data").textContent));
