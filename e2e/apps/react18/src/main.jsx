import { createRoot } from "react-dom/client";
import { Cart } from "./Cart.jsx";

function App() {
  return <Cart />;
}

createRoot(document.getElementById("app")).render(<App />);
