fn main() {
    // The gallery is built in, and cargo would not notice a new file there by itself.
    println!("cargo::rerun-if-changed=gallery");
}
