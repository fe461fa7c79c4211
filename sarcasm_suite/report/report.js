// A report's rows wait in templates. Its warnings were written last, and belong at the top.
const results = new Results();
$("#summary").before($("#warnings"));
results.load(
  [...document.querySelectorAll("template")].map(({ content }) => ({
    card: content.querySelector("article"),
    facts: JSON.parse(content.querySelector("data").value),
  })),
);
