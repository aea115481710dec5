import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import "./appearance/tokens.css";
import "./ui/base.css";
import { cache } from "./api";
import { App } from "./shell/App";

createRoot(document.getElementById("root")!).render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
);
